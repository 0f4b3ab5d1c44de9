<?xml version="1.0"?>
<ruleset name="cbox-telemetry">
	<arg name="extensions" value="php,inc/php"/>
	<arg name="warning-severity" value="0"/>
	<rule ref="Generic.PHP.Syntax"/>
	<rule ref="PSR12">
		<!-- A stub has the form that PHP's gen_stub.php reads. -->
		<exclude-pattern>*.stub.php</exclude-pattern>
	</rule>
	<!-- Scripts that tests run are each one file. -->
	<rule ref="PSR1.Classes.ClassDeclaration">
		<exclude-pattern>*/tests/*</exclude-pattern>
	</rule>
	<rule ref="PSR12.Files.FileHeader">
		<exclude-pattern>*.inc</exclude-pattern>
	</rule>
</ruleset>
