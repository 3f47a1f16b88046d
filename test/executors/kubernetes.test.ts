// One test file, so that the official client loads once.
import './kubernetes/faults.js';
import './kubernetes/healthy.js';
import './kubernetes/inspect.js';
import './kubernetes/reading.js';
import './kubernetes/credentials.js';
import './kubernetes/writing.js';
import './kubernetes/connecting.js';
