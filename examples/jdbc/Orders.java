import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Snowflake keys over JDBC.
 *
 * <p>Usage: {@code JDBC_URL=... java -cp /usr/share/java/postgresql.jar Orders.java}
 */
public final class Orders {
    record Keys(long id, UUID publicId) {}

    record Decoded(OffsetDateTime generatedAt, int dc, int worker, int sequence) {}

    private Orders() {}

    public static void main(String[] args) throws SQLException {
        String url = Objects.requireNonNull(System.getenv("JDBC_URL"), "JDBC_URL is not set");
        try (Connection db = DriverManager.getConnection(url)) {
            createTable(db);
            Keys keys = insert(db, "single");
            List<String> items = IntStream.range(0, 100).mapToObj(n -> "item " + n).toList();
            List<Long> batch = drawIds(db, items.size());
            insertAll(db, batch, items);
            print(keys, decode(db, keys.id(), "twitter"), batch);
        }
    }

    static void createTable(Connection db) throws SQLException {
        try (Statement statement = db.createStatement()) {
            statement.execute("CREATE EXTENSION IF NOT EXISTS pg_idgen");
            statement.execute("""
                CREATE TABLE IF NOT EXISTS orders (
                    id bigint PRIMARY KEY DEFAULT snowflake_next(1, 2),
                    public_id uuid NOT NULL DEFAULT uuid_v7(),
                    item text NOT NULL
                )""");
        }
    }

    static Keys insert(Connection db, String item) throws SQLException {
        String sql = "INSERT INTO orders (item) VALUES (?)";
        try (PreparedStatement insert = db.prepareStatement(sql, new String[] {"id", "public_id"})) {
            insert.setString(1, item);
            insert.executeUpdate();
            ResultSet keys = insert.getGeneratedKeys();
            keys.next();
            return new Keys(keys.getLong("id"), keys.getObject("public_id", UUID.class));
        }
    }

    /** New rising IDs, in one query. */
    static List<Long> drawIds(Connection db, int count) throws SQLException {
        String sql = "SELECT snowflake_next(1, 2) FROM generate_series(1, ?)";
        try (PreparedStatement draw = db.prepareStatement(sql)) {
            draw.setInt(1, count);
            List<Long> ids = new ArrayList<>();
            for (ResultSet rows = draw.executeQuery(); rows.next(); ) {
                ids.add(rows.getLong(1));
            }
            return ids;
        }
    }

    /** One INSERT, where a batch that asks for generated keys runs one for each row. */
    static void insertAll(Connection db, List<Long> ids, List<String> items) throws SQLException {
        String sql = "INSERT INTO orders (id, item) SELECT * FROM unnest(?, ?)";
        try (PreparedStatement insert = db.prepareStatement(sql)) {
            insert.setArray(1, db.createArrayOf("bigint", ids.toArray()));
            insert.setArray(2, db.createArrayOf("text", items.toArray()));
            insert.executeUpdate();
        }
    }

    static Decoded decode(Connection db, long id, String layout) throws SQLException {
        // The driver sends a String as varchar, which becomes a layout only by a cast.
        String sql = "SELECT * FROM snowflake_decode(?, ?::snowflake_layout)";
        try (PreparedStatement decode = db.prepareStatement(sql)) {
            decode.setLong(1, id);
            decode.setString(2, layout);
            ResultSet row = decode.executeQuery();
            row.next();
            return new Decoded(
                row.getObject("generated_at", OffsetDateTime.class),
                row.getInt("dc"),
                row.getInt("worker"),
                row.getInt("sequence"));
        }
    }

    /** JSON, with IDs as text so that any reader gets every digit. */
    static void print(Keys keys, Decoded decoded, List<Long> batch) {
        System.out.printf("""
            {"id": "%s", "public_id": "%s",
             "decoded": {"generated_at": "%s", "dc": %s, "worker": %s, "sequence": %s},
             "batch": [%s]}
            """,
            keys.id(), keys.publicId(),
            decoded.generatedAt(), decoded.dc(), decoded.worker(), decoded.sequence(),
            batch.stream().map(id -> "\"" + id + "\"").collect(Collectors.joining(", ")));
    }
}
