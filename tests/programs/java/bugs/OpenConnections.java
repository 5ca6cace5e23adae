package bugs;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The hook walks the list of connections while another thread still adds to it.
 * After https://github.com/jTendermint/jabci/issues/28.
 */
public class OpenConnections {
    public static void main(String[] args) {
        List<String> connections = args[0].equals("fixed")
                ? new CopyOnWriteArrayList<>()
                : Collections.synchronizedList(new ArrayList<>());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            for (String connection : connections) {
                System.out.println(connection);
            }
        }, "stop"));
        System.out.println("Started");
        connections.add("first");
        connections.add("second");
    }
}
