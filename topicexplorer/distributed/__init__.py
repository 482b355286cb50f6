"""The same counting, training and labelling, on Apache Spark's executors. Imported only when asked for."""
