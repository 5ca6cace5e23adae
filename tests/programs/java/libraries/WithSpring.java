package libraries;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.Server;
import org.apache.catalina.startup.Tomcat;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;

/**
 * A service on Tomcat and Spring. Once a minute, a timer locks the carts and then the audit log.
 * Unless it is "fixed", Spring's hook locks them the other way round as it closes the log.
 */
public class WithSpring {
    static boolean fixed;

    static final class Carts {
        private final Map<String, Long> lastUsed = new HashMap<>();
        private final AuditLog log;

        Carts(AuditLog log) {
            this.log = log;
        }

        synchronized void touch(String customer) {
            lastUsed.put(customer, System.currentTimeMillis());
        }

        synchronized int size() {
            return lastUsed.size();
        }

        @Scheduled(initialDelay = 60_000, fixedRate = 60_000)
        synchronized void expire() {
            long limit = System.currentTimeMillis() - 1_800_000;
            lastUsed.values().removeIf(time -> time < limit);
            log.add(lastUsed.size() + " carts are left");
        }
    }

    static final class AuditLog {
        private final List<String> lines = new ArrayList<>();

        synchronized void add(String line) {
            lines.add(line);
        }

        synchronized void close(Carts carts) {
            close(carts.size());
        }

        synchronized void close(int openCarts) {
            System.out.println(lines.size() + " lines, and " + openCarts + " open carts");
        }
    }

    static final class CartServlet extends HttpServlet {
        private static final long serialVersionUID = 1;

        private final transient Carts carts;

        CartServlet(Carts carts) {
            this.carts = carts;
        }

        @Override
        protected void doPost(HttpServletRequest request, HttpServletResponse response)
                throws IOException {
            carts.touch(request.getPathInfo());
            response.getWriter().println("ok");
        }
    }

    /** In place of {@code @EnableScheduling}, whose proxies Spring 4 cannot make on JDK 17. */
    @Bean
    static ScheduledAnnotationBeanPostProcessor scheduling() {
        return new ScheduledAnnotationBeanPostProcessor();
    }

    @Bean
    AuditLog log() {
        return new AuditLog();
    }

    @Bean
    Carts carts(AuditLog log) {
        return new Carts(log);
    }

    @Bean
    DisposableBean lastEntry(AuditLog log, Carts carts) {
        return fixed ? () -> log.close(carts.size()) : () -> log.close(carts);
    }

    @Bean(destroyMethod = "stop")
    Tomcat tomcat(Carts carts) throws LifecycleException {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        tomcat.setPort(18080);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Tomcat.addServlet(tomcat.addContext("", null), "carts", new CartServlet(carts))
                .addMapping("/*");
        tomcat.start();
        return tomcat;
    }

    public static void main(String[] args) {
        fixed = args[0].equals("fixed");
        AnnotationConfigApplicationContext context =
                new AnnotationConfigApplicationContext(WithSpring.class);
        Server server = context.getBean(Tomcat.class).getServer();
        context.registerShutdownHook();
        System.out.println("Started");
        server.await();
    }
}
