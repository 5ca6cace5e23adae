package libraries;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.DefaultHandler;

/** Jetty on loopback, stopped by its own hook while the program asks it for a page. */
public class WithJetty {
    public static void main(String[] args) throws Exception {
        // Jetty's own log says "Started" too, which would let the signal come before the address is known.
        System.setProperty("org.eclipse.jetty.LEVEL", "WARN");
        Server server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        server.setHandler(new DefaultHandler());
        server.setStopAtShutdown(true);
        server.start();
        HttpURLConnection page = (HttpURLConnection) server.getURI().toURL().openConnection(Proxy.NO_PROXY);
        System.out.println("Started");
        try {
            System.out.println(page.getResponseCode());
        } catch (IOException e) {
            System.out.println("no answer");
        }
        server.join();
    }
}
