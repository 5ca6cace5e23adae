import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Acknowledges an order as soon as the writer has it. */
final class OrderServlet extends HttpServlet {
    private static final long serialVersionUID = 1;

    private final transient OrderWriter writer;

    OrderServlet(OrderWriter writer) {
        this.writer = writer;
    }

    @Override
    protected void doPost(HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        int id = Integer.parseInt(request.getPathInfo().substring(1));
        writer.add(id);
        response.getWriter().print("ack " + id + "\n");
    }
}
