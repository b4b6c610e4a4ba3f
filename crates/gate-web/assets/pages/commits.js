import '../lib/records.js';
