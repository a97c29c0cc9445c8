Collections:
- Name: iOD
  README: configs/iod/README.md
Models:
- Name: faster-rcnn_r18_iod_minivoc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r18_iod_minivoc-15-5.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Incremental Object Detection
    Dataset: minivoc
    Metrics:
      old mAP50: 36.7
      new mAP50: 32.3
      all mAP50: 35.6
- Name: faster-rcnn_r18_iod_mpd_minivoc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r18_iod_mpd_minivoc-15-5.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Incremental Object Detection
    Dataset: minivoc
    Metrics:
      old mAP50: 37.9
      new mAP50: 33.8
      all mAP50: 36.9
- Name: faster-rcnn_r18_iod_tib_minivoc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r18_iod_tib_minivoc-15-5.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Incremental Object Detection
    Dataset: minivoc
    Metrics:
      old mAP50: 38.8
      new mAP50: 36.7
      all mAP50: 38.3
- Name: faster-rcnn_r18_naive_minivoc-15-5
  In Collection: iOD
  Config: configs/iod/faster-rcnn_r18_naive_minivoc-15-5.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Incremental Object Detection
    Dataset: minivoc
    Metrics:
      old mAP50: 0.0
      new mAP50: 31.7
      all mAP50: 7.9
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
