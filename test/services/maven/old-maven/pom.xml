<!-- The Maven that assembles the registry. Its Quarkus plugin needs classes that Maven 3.10 has dropped. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lakeweir</groupId>
  <artifactId>old-maven</artifactId>
  <version>1</version>
  <properties>
    <artifact>org.apache.maven:apache-maven:3.8.8:tar.gz:bin</artifact>
  </properties>
  <build>
    <defaultGoal>dependency:unpack</defaultGoal>
  </build>
</project>
