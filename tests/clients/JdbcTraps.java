import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Does what the JDBC recipe avoids, and prints the outcome as JSON. */
public final class JdbcTraps {
    private JdbcTraps() {}

    public static void main(String[] args) throws SQLException {
        String url = System.getenv("JDBC_URL") + "&reWriteBatchedInserts=true";
        try (Connection db = DriverManager.getConnection(url)) {
            System.out.printf(
                "{\"keys\": %s, \"int\": \"%s\", \"long\": \"%s\", \"string\": \"%s\"}%n",
                batchKeys(db),
                sqlState(db, "SELECT snowflake_next(1, ?)", 2),
                sqlState(db, "SELECT snowflake_next(1, ?)", 2L),
                sqlState(db, "SELECT snowflake_next(0, 2, ?)", "js53"));
        }
    }

    /** How many keys a batch of 100 returns. */
    static int batchKeys(Connection db) throws SQLException {
        String sql = "INSERT INTO orders (item) VALUES (?)";
        try (PreparedStatement insert = db.prepareStatement(sql, new String[] {"id"})) {
            for (int number = 0; number < 100; number++) {
                insert.setString(1, "item " + number);
                insert.addBatch();
            }
            insert.executeBatch();
            int count = 0;
            for (ResultSet keys = insert.getGeneratedKeys(); keys.next(); ) {
                count++;
            }
            return count;
        }
    }

    static String sqlState(Connection db, String sql, Object parameter) {
        try (PreparedStatement query = db.prepareStatement(sql)) {
            query.setObject(1, parameter);
            query.execute();
            return "00000";
        } catch (SQLException error) {
            return error.getSQLState();
        }
    }
}
