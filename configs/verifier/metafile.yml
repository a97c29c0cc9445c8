Collections:
- Name: Verifier
  README: configs/verifier/README.md
Models:
- Name: faster-rcnn_r18_verifier_minivoc
  In Collection: Verifier
  Config: configs/verifier/faster-rcnn_r18_verifier_minivoc.py
  Metadata:
    Training Data: minivoc
