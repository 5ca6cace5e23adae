import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** Takes orders, and stores them in the background. The argument "virtual" needs JDK 21. */
public final class Server {
    private final HttpServer http = HttpServer.create();
    private final ExecutorService writer;

    private Server(ThreadFactory threads) throws IOException {
        writer = Executors.newSingleThreadExecutor(threads);
        http.setExecutor(task -> threads.newThread(task).start());
        http.createContext("/", this::takeOrder);
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        boolean fixed = List.of(args).contains("fixed");
        boolean virtual = List.of(args).contains("virtual");
        Server server = new Server(virtual ? virtualThreads() : Executors.defaultThreadFactory());
        server.http.bind(new InetSocketAddress("127.0.0.1", 18080), 0);
        server.http.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> server.stop(fixed)));
        System.out.println("Started");
    }

    /** By reflection, so that JDK 17 can compile it. */
    private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        return (ThreadFactory) type.getMethod("factory").invoke(builder);
    }

    private void takeOrder(HttpExchange exchange) throws IOException {
        try (exchange) {
            String id = exchange.getRequestURI().getPath().substring(1);
            // Once the writer is shut down this throws, and the order is not acknowledged.
            writer.execute(() -> store(id));
            byte[] answer = ("ack " + id + "\n").getBytes(UTF_8);
            exchange.sendResponseHeaders(200, answer.length);
            exchange.getResponseBody().write(answer);
        }
    }

    private static void store(String id) {
        try {
            Files.writeString(Path.of("store"), id + "\n", CREATE, APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void stop(boolean fixed) {
        http.stop(0);
        if (fixed) {
            writer.shutdown();
        } else {
            writer.shutdownNow();
        }
        try {
            writer.awaitTermination(20, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
