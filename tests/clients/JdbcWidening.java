import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.StringJoiner;

/** Prepares two statements, widens their table, and prints how their next runs end, as JSON. */
public final class JdbcWidening {
    private JdbcWidening() {}

    public static void main(String[] args) throws SQLException {
        String url = System.getenv("JDBC_URL");
        try (Connection single = DriverManager.getConnection(url);
                Connection grouped = DriverManager.getConnection(url);
                Connection saving = DriverManager.getConnection(url + "&autosave=conservative")) {
            grouped.setAutoCommit(false);
            saving.setAutoCommit(false);
            for (Connection db : new Connection[] {single, grouped, saving}) {
                outcomes(db, 8);
            }
            single.createStatement().execute("CALL id_widen('orders', 'id')");
            System.out.printf(
                "{\"autocommit\": %s, \"transaction\": %s, \"autosave\": %s}%n",
                outcomes(single, 2), outcomes(grouped, 2), outcomes(saving, 2));
        }
    }

    static String outcomes(Connection db, int runs) throws SQLException {
        StringJoiner states = new StringJoiner("\", \"", "[\"", "\"]");
        for (int run = 0; run < runs; run++) {
            try (PreparedStatement update = db.prepareStatement("DELETE FROM orders WHERE id = ?");
                    PreparedStatement insert =
                        db.prepareStatement("INSERT INTO orders DEFAULT VALUES", new String[] {"id"})) {
                update.setInt(1, 1);
                update.execute();
                insert.execute();
                states.add("00000");
            } catch (SQLException error) {
                states.add(error.getSQLState());
            }
            if (!db.getAutoCommit()) {
                db.rollback();
            }
        }
        return states.toString();
    }
}
