// One test file, since each costs a second to start.
import './config.js';
import './docs.js';
import './drafts.js';
import './language.js';
import './layers.js';
import './routing.js';
import './yaml.js';
import './literals.js';
import './networks.js';
import './shared-steps.js';
