// One test file, so that the model libraries load once.
import './agent/providers.js';
import './agent/tools.js';
