<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.shuffleseal</groupId>
    <artifactId>shuffle-seal-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>shuffle-seal-rig</artifactId>
  <description>A minimal remote shuffle service that proves stage retry on real Spark</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.shuffleseal</groupId>
      <artifactId>shuffle-seal-spark</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.12</artifactId>
      <!-- As in ./submit. -->
      <version>3.5.10</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
