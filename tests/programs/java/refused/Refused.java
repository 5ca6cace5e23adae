package refused;

import java.net.InetAddress;
import java.net.ServerSocket;

/** Programs that must not pass. The argument says which. */
public class Refused {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "throws":
                throw new IllegalStateException("no configuration");
            case "exits":
                System.exit(4);
                break;
            case "silent":
                Thread.currentThread().join();
                break;
            case "listens":
                try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                    System.out.println("Started");
                    server.accept().close();
                }
                break;
            default:
                throw new IllegalArgumentException(args[0]);
        }
    }
}
