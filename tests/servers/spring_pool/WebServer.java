import jakarta.servlet.Servlet;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;

/** An embedded Tomcat with one servlet. */
final class WebServer {
    private final Tomcat tomcat = new Tomcat();

    WebServer(Servlet servlet) throws LifecycleException {
        tomcat.setBaseDir("tomcat");
        tomcat.setPort(18080);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getConnector().setProperty("minSpareThreads", "2");
        tomcat.getConnector().setThrowOnFailure(true);
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "orders", servlet).addMapping("/*");
        tomcat.start();
    }

    void await() {
        tomcat.getServer().await();
    }

    void stop() throws LifecycleException {
        tomcat.stop();
        tomcat.destroy();
    }
}
