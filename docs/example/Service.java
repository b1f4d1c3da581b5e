import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A service that accepts a task with each HTTP request, and runs it in the background.
 *
 * <p>Its variables: HOST and PORT, where it listens; TASK_MS, how long a task takes; BACKLOG, how
 * many tasks it starts with; HOOK=no, to go without its shutdown hook.
 */
public final class Service {
    private final long taskMillis = Long.parseLong(setting("TASK_MS", "2000"));
    private final ExecutorService pool = Executors.newFixedThreadPool(16);
    private final AtomicInteger finished = new AtomicInteger();
    private final HttpServer server = HttpServer.create();
    private int accepted;

    private Service() throws IOException {}

    public static void main(String[] args) throws IOException {
        new Service().start();
    }

    private static String setting(String name, String otherwise) {
        return System.getenv().getOrDefault(name, otherwise);
    }

    private void start() throws IOException {
        // One hook for the whole shutdown: the JVM runs several hooks at once, in no order.
        if (!setting("HOOK", "yes").equals("no")) {
            Runtime.getRuntime().addShutdownHook(new Thread(this::shutDown, "shutdown"));
        }
        for (int left = Integer.parseInt(setting("BACKLOG", "0")); left > 0; left--) {
            accept();
        }
        int port = Integer.parseInt(setting("PORT", "8080"));
        server.createContext("/", this::answer);
        server.bind(new InetSocketAddress(setting("HOST", "0.0.0.0"), port), 0);
        server.start();
        System.out.println("listening on port " + port);
    }

    private void answer(HttpExchange exchange) throws IOException {
        exchange.sendResponseHeaders(accept() ? 202 : 503, -1);
        exchange.close();
    }

    private synchronized boolean accept() {
        int task = accepted + 1;
        try {
            pool.submit(() -> {
                Thread.sleep(taskMillis);
                System.out.println("task " + task + " finished");
                return finished.incrementAndGet();
            });
        } catch (RejectedExecutionException shuttingDown) {
            return false;
        }
        System.out.println("task " + task + " accepted");
        accepted = task;
        return true;
    }

    private void shutDown() {
        synchronized (this) {
            pool.shutdown();
        }
        System.out.println("shutdown: refusing new work");
        try {
            // The service needs no timeout of its own: drainit keeps the deadline.
            pool.awaitTermination(Long.MAX_VALUE, TimeUnit.SECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        System.out.println("shutdown: " + finished + " of " + accepted + " tasks finished");
        server.stop(0);
        System.out.println("shutdown: closed");
    }
}
