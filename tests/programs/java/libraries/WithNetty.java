package libraries;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.InetAddress;
import java.util.concurrent.TimeUnit;

/** An event loop exits on a fatal error, and the hook waits for that loop to stop. */
public class WithNetty {
    public static void main(String[] args) throws InterruptedException {
        EventLoopGroup loops = new NioEventLoopGroup(1);
        Channel server = new ServerBootstrap().group(loops).channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInboundHandlerAdapter())
                .bind(InetAddress.getLoopbackAddress(), 0).sync().channel();
        Runtime.getRuntime().addShutdownHook(
                new Thread(() -> loops.shutdownGracefully().syncUninterruptibly(), "stop"));
        Runnable exit = () -> System.exit(0);
        server.eventLoop().schedule(args[0].equals("fixed") ? new Thread(exit)::start : exit,
                1, TimeUnit.SECONDS);
        System.out.println("Started");
        server.closeFuture().sync();
    }
}
