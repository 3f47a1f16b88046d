// One test file, so that the model libraries load once.
import './agent/lost-stream.js';
import './agent/providers.js';
import './agent/provider-types.js';
import './agent/compatible.js';
import './agent/tools.js';
import './agent/limits.js';
import './agent/mcp-versions.js';
import './agent/reference-server.js';
import './agent/rate-limits.js';
import './agent/redaction.js';
import './agent/runs.js';
