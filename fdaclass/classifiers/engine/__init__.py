"""What every classifier shares: parameters, folds, selection, calibration and storage."""
