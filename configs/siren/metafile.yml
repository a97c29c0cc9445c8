Collections:
- Name: SIREN
  README: configs/siren/README.md
Models:
- Name: faster-rcnn_r18_siren_minivoc
  In Collection: SIREN
  Config: configs/siren/faster-rcnn_r18_siren_minivoc.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r50_siren_voc
  In Collection: SIREN
  Config: configs/siren/faster-rcnn_r50_siren_voc.py
  Metadata:
    Training Data: PASCAL VOC
