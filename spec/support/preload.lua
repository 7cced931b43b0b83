-- Loaded before busted insulates each file: C declarations and metatypes can be made only once.
require("binwise")
require("spec.support.helpers")
