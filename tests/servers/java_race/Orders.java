import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Takes orders, and writes them to PostgreSQL two at a time. Its hook writes the rest. */
public final class Orders {
    private static final String DATABASE = "jdbc:postgresql://127.0.0.1:15432/postgres";

    private final HttpServer http = HttpServer.create();
    private final Connection database = DriverManager.getConnection(DATABASE, "postgres", "");
    private final Queue<Integer> batch = new ConcurrentLinkedQueue<>();
    private final boolean fixed;
    private volatile boolean closing;

    private Orders(boolean fixed) throws IOException, SQLException {
        this.fixed = fixed;
    }

    public static void main(String[] args) throws IOException, SQLException {
        Orders orders = new Orders(List.of(args).contains("fixed"));
        orders.http.createContext("/", orders::takeOrder);
        orders.http.bind(new InetSocketAddress("127.0.0.1", 18080), 0);
        Runtime.getRuntime().addShutdownHook(new Thread(orders::stop, "stop"));
        orders.http.start();
    }

    private void takeOrder(HttpExchange exchange) throws IOException {
        try (exchange) {
            int id = Integer.parseInt(exchange.getRequestURI().getPath().substring(1));
            if (closing) {
                exchange.sendResponseHeaders(503, -1);
                return;
            }
            batch.add(id);
            if (batch.size() >= 2 || (fixed && closing)) {
                flush();
            }
            byte[] answer = ("ack " + id + "\n").getBytes(UTF_8);
            exchange.sendResponseHeaders(200, answer.length);
            exchange.getResponseBody().write(answer);
        }
    }

    private synchronized void flush() {
        try (PreparedStatement insert = database.prepareStatement("INSERT INTO orders VALUES (?)")) {
            for (Integer id; (id = batch.poll()) != null; ) {
                insert.setInt(1, id);
                insert.executeUpdate();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private void stop() {
        closing = true;
        flush();
        http.stop(1);
    }
}
