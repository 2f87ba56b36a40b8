<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.shuffleseal</groupId>
    <artifactId>shuffle-seal-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>shuffle-seal-spark</artifactId>

  <dependencies>
    <dependency>
      <groupId>io.shuffleseal</groupId>
      <artifactId>shuffle-seal</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
