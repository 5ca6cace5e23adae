import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.springframework.jdbc.core.JdbcTemplate;

/** Inserts orders in the background. Those that come during one batch make up the next. */
final class OrderWriter {
    private final BlockingQueue<Object[]> pending = new LinkedBlockingQueue<>();
    private final ExecutorService flusher = Executors.newSingleThreadExecutor();
    private final JdbcTemplate database;

    OrderWriter(JdbcTemplate database) {
        this.database = database;
    }

    /** Throws once {@link #finish} has begun, so that the order is not acknowledged. */
    void add(int id) {
        pending.add(new Object[] {id});
        flusher.execute(this::flush);
    }

    /** Waits for the last batch. */
    void finish() {
        flusher.shutdown();
        try {
            flusher.awaitTermination(20, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void flush() {
        List<Object[]> batch = new ArrayList<>();
        if (pending.drainTo(batch) > 0) {
            database.batchUpdate("INSERT INTO orders VALUES (?)", batch);
        }
    }
}
