"""One LightningModule per trained method. They sequence and log; the library has the maths."""
