// The console's quick tests again, so that each of its queries also runs on PostgreSQL.
import '../support/on-postgres.js';
import '../console/console.test.js';
