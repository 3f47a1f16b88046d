// One test file, since each costs a second to start.
import './operators/remediating.js';
import './operators/steering.js';
import './operators/refusals.js';
