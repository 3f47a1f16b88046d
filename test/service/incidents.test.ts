// One test file, since each costs a second to start.
import './incidents/firing.js';
import './incidents/ending.js';
import './incidents/late.js';
import './incidents/rising.js';
