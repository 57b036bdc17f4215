//! Go's text/template and the Sprig functions.
