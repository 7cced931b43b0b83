-- Loaded before busted insulates each file, so that all the specs share one copy.
require("binwise")
require("spec.support.helpers")
