"""Line findings from a chat model, checked before they are shown."""
