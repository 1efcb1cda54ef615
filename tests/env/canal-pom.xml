<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars that tests/env/canal runs with. Nothing is built from this file. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.vastcdc</groupId>
  <artifactId>test-canal</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>com.alibaba.otter</groupId>
      <artifactId>canal.server</artifactId>
      <version>1.1.7</version>
    </dependency>
    <dependency>
      <groupId>com.alibaba.otter</groupId>
      <artifactId>connector.kafka</artifactId>
      <version>1.1.7</version>
    </dependency>
  </dependencies>
</project>
