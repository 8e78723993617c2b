"""Pictures, DICOM and video on the disk."""
