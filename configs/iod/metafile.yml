Collections:
- Name: iOD
  README: configs/iod/README.md
Models:
- Name: faster-rcnn_r18_iod_minivoc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r18_iod_minivoc-15-5.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r18_iod_mpd_minivoc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r18_iod_mpd_minivoc-15-5.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r18_iod_tib_minivoc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r18_iod_tib_minivoc-15-5.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r18_naive_minivoc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r18_naive_minivoc-15-5.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r50-c4_iod_mpd_voc-10-10
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r50-c4_iod_mpd_voc-10-10.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50-c4_iod_mpd_voc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r50-c4_iod_mpd_voc-15-5.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50-c4_iod_mpd_voc-19-1
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r50-c4_iod_mpd_voc-19-1.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50-c4_iod_tib_voc-10-10
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r50-c4_iod_tib_voc-10-10.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50-c4_iod_tib_voc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r50-c4_iod_tib_voc-15-5.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50-c4_iod_tib_voc-19-1
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r50-c4_iod_tib_voc-19-1.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50-c4_iod_voc-10-10
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r50-c4_iod_voc-10-10.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50-c4_iod_voc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r50-c4_iod_voc-15-5.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50-c4_iod_voc-19-1
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r50-c4_iod_voc-19-1.py
  Metadata:
    Training Data: PASCAL VOC
