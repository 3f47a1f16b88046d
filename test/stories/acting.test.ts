import './acting/shown.js';
import './acting/bound.js';
import './acting/limited.js';
import './acting/undone.js';
import './acting/unheard.js';
import './acting/shadowed.js';
import './acting/interrupted.js';
