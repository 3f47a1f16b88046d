import './setup/init.js';
import './setup/doctor.js';
import './setup/demo.js';
