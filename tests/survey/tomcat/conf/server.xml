<Server port="-1">
  <Service name="Catalina">
    <Connector address="127.0.0.1" port="18080"/>
    <Engine name="Catalina" defaultHost="localhost">
      <Host name="localhost" appBase="webapps">
        <Valve className="org.apache.catalina.valves.AccessLogValve" pattern="common"
               prefix="access.log" rotatable="false"/>
      </Host>
    </Engine>
  </Service>
</Server>
