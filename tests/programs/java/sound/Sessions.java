package sound;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLConnection;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Calls its own HTTP server over sockets with time-outs. The hook's steps follow the order of random
 * keys in a hash table. The argument names the method of Executors that makes the server's threads.
 */
public class Sessions {
    static final Map<UUID, Boolean> isDirty = new ConcurrentHashMap<>();

    public static void main(String[] args) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor((ExecutorService) Executors.class.getMethod(args[0]).invoke(null));
        server.createContext("/", exchange -> {
            isDirty.put(UUID.randomUUID(), isDirty.size() % 2 == 0);
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.stop(0);
            isDirty.forEach((key, dirty) -> {
                if (dirty) {
                    System.out.println("saved " + key);
                }
            });
        }, "stop"));
        System.out.println("Started");
        for (int i = 0; i < 3; i++) {
            URLConnection call = URI.create("http://localhost:" + server.getAddress().getPort()).toURL().openConnection();
            call.setReadTimeout(5000);
            try (InputStream answer = call.getInputStream()) {
                answer.read();
            } catch (IOException e) {
                return;
            }
        }
    }
}
