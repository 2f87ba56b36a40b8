<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.shuffleseal</groupId>
    <artifactId>shuffle-seal-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>shuffle-seal-uniffle</artifactId>
  <description>A shuffle manager that retries Spark's stages safely on Apache Uniffle</description>

  <properties>
    <!-- As in ./with-uniffle. -->
    <spark.version>3.5.10</spark.version>
    <uniffle.version>0.9.2</uniffle.version>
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
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.uniffle</groupId>
      <artifactId>rss-client-spark3-shaded</artifactId>
      <version>${uniffle.version}</version>
      <scope>provided</scope>
      <exclusions>
        <!-- Users install this one jar and nothing that its pom names. -->
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/shuffle-seal-uniffle.jar</outputFile>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- A build that skips the tests has no jar of the plugin's tests to depend on. -->
    <profile>
      <id>tests</id>
      <activation>
        <property>
          <name>!maven.test.skip</name>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>io.shuffleseal</groupId>
          <artifactId>shuffle-seal-spark</artifactId>
          <version>${project.version}</version>
          <type>test-jar</type>
          <scope>test</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-jar-plugin</artifactId>
            <executions>
              <execution>
                <id>test-jar</id>
                <goals>
                  <goal>test-jar</goal>
                </goals>
                <configuration>
                  <finalName>shuffle-seal-uniffle</finalName>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
