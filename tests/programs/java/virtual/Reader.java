package virtual;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** The hook joins a virtual thread that reads from a quiet client. Only an interrupt ends that read. */
public class Reader {
    static volatile boolean isRunning = true;

    static void echo(ServerSocket server) {
        try (Socket socket = server.accept()) {
            while (isRunning) {
                socket.getOutputStream().write(socket.getInputStream().read());
            }
        } catch (IOException e) {
            System.out.println("closed");
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Thread echo = Thread.ofVirtual().name("echo").start(() -> echo(server));
        Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            isRunning = false;
            if (args[0].equals("fixed")) {
                echo.interrupt();
            }
            try {
                echo.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "stop"));
        System.out.println("Started");
        try (client) {
            client.getOutputStream().write(1);
            client.getInputStream().read();
            echo.join();
        } catch (IOException e) {
            System.out.println("cut off");
        }
    }
}
