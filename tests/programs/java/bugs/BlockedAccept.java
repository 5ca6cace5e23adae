package bugs;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** The hook interrupts a thread in accept, which ignores that, and joins it. The fix closes the socket. */
public class BlockedAccept {
    static void serve(ServerSocket server) {
        while (!Thread.interrupted() && !server.isClosed()) {
            try (Socket client = server.accept()) {
                client.getOutputStream().write(client.getInputStream().read());
            } catch (IOException e) {
                System.out.println("no client");
            }
        }
    }

    public static void main(String[] args) throws IOException {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Thread acceptor = new Thread(() -> serve(server), "acceptor");
        acceptor.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                acceptor.interrupt();
                if (args[0].equals("fixed")) {
                    server.close();
                }
                acceptor.join();
            } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "stop"));
        System.out.println("Started");
        try (Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
            socket.getOutputStream().write(7);
            System.out.println(socket.getInputStream().read());
        } catch (IOException e) {
            System.out.println("no server");
        }
    }
}
