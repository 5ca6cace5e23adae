package sound;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;

/** Talks to an echo server over a socket with a time-out, and prints what the clock then shows. */
public class Echoes {
    public static void main(String[] args) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]))) {
            socket.setSoTimeout(30_000);
            System.out.println("Started");
            for (int i = 0; i < 10; i++) {
                socket.getOutputStream().write(new byte[] {1, 2});
                socket.getInputStream().read();
                socket.getInputStream().read();
            }
            System.out.println("drawn " + System.nanoTime());
            socket.setSoTimeout(20);
            try {
                socket.getInputStream().read();
            } catch (SocketTimeoutException e) {
                System.out.println("timed out");
            }
        }
    }
}
