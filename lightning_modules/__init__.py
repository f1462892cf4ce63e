"""One LightningModule for each trained method. They sequence and log; the maths is in the library."""
