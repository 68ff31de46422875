<?xml version="1.0"?>
<ruleset name="callcost">
  <!-- What stands on one line there is part of the test. -->
  <exclude-pattern>tests/fixtures/frames/*</exclude-pattern>
  <rule ref="PSR12"/>
  <rule ref="Generic.Files.LineLength">
    <properties>
      <property name="lineLimit" value="100"/>
    </properties>
  </rule>
  <!-- The tests' programs are single files that declare things and run. -->
  <rule ref="PSR1">
    <exclude-pattern>tests/fixtures/*</exclude-pattern>
  </rule>
</ruleset>
