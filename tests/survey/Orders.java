import java.sql.DriverManager;
import java.sql.SQLException;

/** With a JDBC address, `create` makes a table, `put` commits two orders, and `list` prints them. */
final class Orders {
    private Orders() {}

    public static void main(String[] arguments) {
        try (var connection = DriverManager.getConnection(arguments[1]);
                var statement = connection.createStatement()) {
            switch (arguments[0]) {
                case "create" -> statement.execute("CREATE TABLE orders (id INT)");
                case "put" -> {
                    for (int id = 1; id <= 2; id++) {
                        statement.execute("INSERT INTO orders VALUES (" + id + ")");
                        System.out.println("ack " + id);
                    }
                }
                default -> {
                    for (var rows = statement.executeQuery("SELECT id FROM orders"); rows.next(); ) {
                        System.out.println(rows.getInt(1));
                    }
                }
            }
        } catch (SQLException e) {
            System.err.println(e);
            System.exit(1);
        }
    }
}
