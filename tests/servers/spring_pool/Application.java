import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.util.List;
import javax.sql.DataSource;
import org.apache.catalina.LifecycleException;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;

/** Wires the beans. Spring closes each before those that it depends on. */
public class Application {
    private static boolean fixed;

    public static void main(String[] args) {
        fixed = List.of(args).contains("fixed");
        var context = new AnnotationConfigApplicationContext(Application.class);
        context.registerShutdownHook();
        System.out.println("Started");
        context.getBean(WebServer.class).await();
    }

    @Bean(destroyMethod = "close")
    HikariDataSource pool() {
        var config = new HikariConfig();
        config.setJdbcUrl("jdbc:postgresql://127.0.0.1:15432/postgres?sslmode=disable");
        config.setUsername("postgres");
        config.setMaximumPoolSize(2);
        return new HikariDataSource(config);
    }

    @Bean
    OrderWriter writer(DataSource pool) {
        return new OrderWriter(new JdbcTemplate(pool));
    }

    @Bean
    DisposableBean lastBatch(OrderWriter writer) {
        if (fixed) {
            return writer::finish;
        }
        Runtime.getRuntime().addShutdownHook(new Thread(writer::finish));
        return () -> {};
    }

    @Bean(destroyMethod = "stop")
    WebServer webServer(OrderWriter writer) throws LifecycleException {
        return new WebServer(new OrderServlet(writer));
    }
}
