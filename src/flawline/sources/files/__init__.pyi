from . import dicom as dicom
from . import video as video
