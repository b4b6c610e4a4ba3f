import '../lib/drafting.js';
import '../lib/records.js';
