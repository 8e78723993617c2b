import numpy as np
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage, generate_uid


def save_dicom(path, pixels, shown="MONOCHROME2", bits=None, compression=None, **tags):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    data.SOPClassUID, data.SOPInstanceUID = SecondaryCaptureImageStorage, generate_uid()
    data.SpecificCharacterSet = "ISO_IR 192"
    data.set_pixel_data(np.asarray(pixels), shown, bits or 8 * np.asarray(pixels).itemsize)
    data.update(tags)
    if compression:
        data.compress(compression)
    data.save_as(path, enforce_file_format=True)
    return path
