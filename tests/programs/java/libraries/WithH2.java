package libraries;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * H2 closes its databases in a hook of its own, so the program's hook can find "Database is already
 * closed": https://github.com/DependencyTrack/dependency-track/pull/4106. The fix there is this one.
 */
public class WithH2 {
    static void execute(Connection connection, String sql) {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }

    public static void main(String[] args) throws SQLException {
        String url = "jdbc:h2:mem:events" + (args[0].equals("fixed") ? ";DB_CLOSE_ON_EXIT=FALSE" : "");
        Connection connection = DriverManager.getConnection(url);
        execute(connection, "create table event (name varchar)");
        Runtime.getRuntime().addShutdownHook(
                new Thread(() -> execute(connection, "insert into event values 'stopped'"), "record"));
        System.out.println("Started");
    }
}
